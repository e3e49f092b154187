"""The codes of errors about jobs and files, and of advice on ended jobs."""

from core.errors import Code


class FileCode(Code):
    """Files in a workspace."""

    INVALID_PATH = "invalid_path", "The path is too long, holds a NUL byte, or cannot be used for this operation."
    BAD_ARCHIVE = "bad_archive", "The body is not a whole tar, or has a member that is not unpacked."
    UPLOAD_CUT = "upload_cut", "The body was shorter than announced. What has arrived is kept."
    UPLOAD_OFFSET = "upload_offset", "The upload goes on from a byte that has not arrived."
    FILE_FORBIDDEN = "file_forbidden", "The file's mode does not allow it, or it is a course's and the teacher's."
    FILE_NOT_FOUND = "file_not_found", "There is no such file or folder."
    JOB_PRUNED = "job_pruned", "The job ended so long ago that its output and its folder are no longer kept."
    FILE_EXISTS = "file_exists", "The target is there already."
    FILE_CHANGED = "file_changed", "The file is no longer the version that `If-Match` names."
    WRONG_FILE_KIND = "wrong_file_kind", "There is a folder where a file is needed, or the reverse."
    FOLDER_NOT_EMPTY = "folder_not_empty", "Deleting a folder with its contents needs `recursive`."
    WORKSPACE_NOT_READY = "workspace_not_ready", "The account's workspace is not made yet."
    DISK_GRANT_EXCEEDED = "disk_grant_exceeded", "The files would not fit into the account's grant."
    DISK_FULL = "disk_full", "The cluster's disk or quota is full."
    RANGE_NOT_SATISFIABLE = "range_not_satisfiable", "The range starts past the file's end."
    TOO_MANY_TRANSFERS = "too_many_transfers", "Too many transfers or followers are open. See `Retry-After`."


class UsageCode(Code):
    """`advice` in `/jobs/{id}/usage`: what an ended job's measurements and log suggest."""

    GPU_OUT_OF_MEMORY = "gpu_out_of_memory", "The log has a CUDA or HIP out-of-memory error."
    NO_KERNEL_IMAGE = "no_kernel_image", "The log says that the program was not built for the GPU that it got."
    GPUS_UNUSED = "gpus_unused", "Some or all of its GPUs did no work and held no data."
    GPU_MOSTLY_IDLE = "gpu_mostly_idle", "The GPUs that it used were busy less than 30% of the time."
    GPU_TOO_LARGE = "gpu_too_large", "Its peak GPU memory would fit a smaller card."
    CPUS_UNUSED = "cpus_unused", "It never kept half of its CPUs busy."
    MEMORY_UNUSED = "memory_unused", "Its peak was under a quarter of its main memory."


class JobCode(Code):
    """Requests about jobs."""

    IDEMPOTENCY_KEY_REUSED = "idempotency_key_reused", "The `Idempotency-Key` came with another body before."
    UNKNOWN_JOB = "unknown_job", "A job in `depends_on` or `after` is not one that the sender can see."
    DEPENDENCY_CYCLE = "dependency_cycle", "Jobs would wait for each other, so none could start."
    BATCH_TOO_LARGE = "batch_too_large", "A batch has more array tasks or dependencies in all than it may."
    SECRET_REQUIRED = "secret_required", "A resubmit needs a secret's value again: it is another's, or unreadable."
    TOO_MANY_JOBS = "too_many_jobs", "The account has as many unfinished jobs as the gateway allows."
    TOO_MANY_DRIVERS = "too_many_drivers", "The account has as many unfinished drivers as the site allows."
    CHILD_NOT_POSSIBLE = "child_not_possible", "A job cannot submit such a job itself, as one that needs an approval."
    CANNOT_UPDATE = "cannot_update", "The change cannot be made in place. Use `resubmit` with `replace`."
    TERMINAL_MUST_WAIT = "terminal_must_wait", "An interactive job is not taken during a maintenance."
    TERMINAL_BUSY = "terminal_busy", "No terminal can be opened in the job now."
    NO_SUCH_TERMINAL = "no_such_terminal", "The terminal has ended, or was left for longer than `keep_terminal`."
    CANNOT_ENTER = "cannot_enter", "The job, or the port in it, does not answer. `detail` says what is missing."
    APP_STARTING = "app_starting", "The app does not answer yet. Try again after `Retry-After`."
    NO_APP_ADDRESS = "no_app_address", "The gateway has no wildcard name for apps. Use `jg notebook` or `jg open`."
    TOO_MANY_CONNECTIONS = "too_many_connections", "You have your whole share of connections into jobs."
    SITE_UNAVAILABLE = "site_unavailable", "The cluster does not answer now. Try again after `Retry-After`."
