"""The codes that reading and checking a request can answer with."""

from core.errors import Code


class RuleCode(Code):
    """A job that breaks a rule of its site or its grant, or that could never start."""

    NO_MATCHING_GPU = "no_matching_gpu", "No GPU of the site has the model, vendor, memory or capability asked for."
    GPU_REQUIRED = "gpu_required", "The site or queue takes only jobs that use a GPU."
    TOO_MANY_GPUS = "too_many_gpus", "More GPUs than the site allows a job, or than its nodes have."
    TOO_MANY_CPUS = "too_many_cpus", "More CPUs than the site allows a job, or than its nodes have."
    TOO_MANY_TASKS = "too_many_tasks", "More tasks than the site allows a job or an array."
    TOO_MANY_NODES = "too_many_nodes", "More nodes than the site has of the kind, or than the job can use."
    TOO_MUCH_MEMORY = "too_much_memory", "More main memory than the nodes have for jobs."
    TOO_MUCH_DISK = "too_much_disk", "More local disk than the nodes have."
    WALLTIME_REQUIRED = "walltime_required", "The site wants every job to state its time limit."
    WALLTIME_TOO_LONG = "walltime_too_long", "The time limit is above the site's or the queue's."
    WHOLE_NODES_REQUIRED = "whole_nodes_required", "The job must use every GPU of its nodes, or as many on each."
    QUEUE_CLOSED = "queue_closed", "The site has closed the queue, or every queue that would fit the job."
    UNKNOWN_QUEUE = "unknown_queue", "The site has no such queue or partition. The fix names the nearest one."
    QOS_MISMATCH = "qos_mismatch", "The QoS is not the one that the queue or the grant prescribes."
    PARALLEL_ENVIRONMENT_FORBIDDEN = "parallel_environment_forbidden", "In this queue a job with `-pe` never starts."
    UNKNOWN_PARALLEL_ENVIRONMENT = "unknown_parallel_environment", "The site has no such parallel environment."
    MODULE_REQUIRES = "module_requires", "A module needs another one loaded first."
    SETUP_TOO_LARGE = "setup_too_large", "A setup job asks for a GPU, or for more than the site's cap."
    DRIVER_TOO_LARGE = "driver_too_large", "A driver asks for more than the site allows one."
    UNKNOWN_APP = "unknown_app", "The site offers no app of this name."
    INTERACTIVE_UNAVAILABLE = (
        "interactive_unavailable",
        "Interactive jobs are off, or would run as the control account.",
    )
    EXCEEDS_GRANT = "exceeds_grant", "The job fits none of the account's job classes, or exceeds its GPUs in use."
    NOT_GRANTED = "not_granted", "The job needs a restricted GPU, scheduler account or reservation that it lacks."


class AdviceCode(Code):
    """Warnings: the job is accepted all the same."""

    GPU_MEMORY_NOMINAL = "gpu_memory_nominal", "The card has the GPU memory by name, but less of it is usable."
    GPU_UNVERIFIED = "gpu_unverified", "The profile cannot tell whether the job gets the GPU that it asks for."
    GPU_EXCLUDED = "gpu_excluded", "Some GPUs are avoided because the job's CUDA is too old for them."
    SEVERAL_SLICES = "several_slices", "The job gets several MIG slices, of which one process can use only one."
    GPU_NOT_REQUESTED = "gpu_not_requested", "The job runs on GPU nodes, or seems to use a GPU, but asks for none."
    SMALLER_GPU_ADVISED = "smaller_gpu_advised", "The job needs much less GPU memory than the site's cards have."
    CHECK_SCALING = "check_scaling", "The job uses more GPUs than is usual at the site."
    MEMORY_ABOVE_SHARE = "memory_above_share", "The job takes more main memory than its GPUs' fair share."
    DEFAULT_RESOURCES = "default_resources", "The job gets the site's small defaults for CPUs or memory."
    FEWER_NODES_ELIGIBLE = "fewer_nodes_eligible", "The job is too long for the nodes that others contributed."
    APPROVAL_NEEDED = "approval_needed", "The job is over a threshold of the site, and waits for an administrator."
    IN_MAINTENANCE = "in_maintenance", "The site is in maintenance, and the job waits in the gateway until its end."
    MAINTENANCE_AHEAD = "maintenance_ahead", "The job's time limit reaches into a maintenance window."
    SRUN_MISSING = "srun_missing", "The script never calls `srun`, without which programs get no GPU at the site."
    UNKNOWN_MODULE = "unknown_module", "The profile does not list a module that the job loads."
    CUDA_MODULE_MISSING = "cuda_module_missing", "A GPU job loads no CUDA module at a site that needs one."
    MODULES_PURGED = "modules_purged", "The script's `module purge` unloads the modules that the request names."
    RESTRICTED_RESOURCE = "restricted_resource", "The request needs a GPU that the site grants only by name."
    DIRECTIVE_IGNORED = "directive_ignored", "A directive has no effect, and the message says why."
    LOG_MOVED = "log_moved", "An output file is outside the workspace, and the message says where it is instead."
    SCRIPT_TRANSLATED = "script_translated", "The script was written for the other scheduler and was translated."
    NOT_TRANSLATED = "not_translated", "A line of the script uses something that the site's scheduler lacks."


class SiteCode(Code):
    """Adding or changing a site."""

    PROFILE_MISMATCH = "profile_mismatch", "The new profile promises what the cluster lacks, or it cannot be asked."
    SITE_EXISTS = "site_exists", "There is a site of this name already."
    UNIX_USERS_OVERLAP = "unix_users_overlap", "Another site on the same host has one of these Unix users."
    CONNECTION_REFUSED = "connection_refused", "The host key is unknown or has changed, or the site refuses the key."
