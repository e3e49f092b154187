"""The part of a profile that every user may read. A key that is not listed here is private."""

from typing import Any

from sites.profiles.model import Profile
from sites.schedulers.registry import SCHEDULERS


def _keys(names: str, **tables: dict[str, Any]) -> dict[str, Any]:
    return dict.fromkeys(names.split(), True) | tables


def _each(keys: dict[str, Any]) -> dict[str, Any]:
    """Apply the keys to every entry of a list, or of a table of named entries."""
    return {"__all__": keys}


# In the form of pydantic's `include`. Shell lines, paths and the site's own scheduler options stay out of it.
PUBLIC_KEYS = _keys(
    "format based_on name title scheduler notes poll_interval availability_interval max_running_jobs unlisted_gpus",
    accounts=_keys(
        "student_domains employee_domains members_only students_need_tutor personal_data_allowed max_months terms "
        "terms_version readable_days"
    ),
    approval=_keys("gpus walltime gpu_hours"),
    defaults=_keys("walltime memory"),
    limits=_keys("max_walltime max_gpus max_cpus_per_gpu max_tasks max_array_id fill_nodes share_by_gpu gpu_required"),
    setup=_keys("cpus memory walltime"),
    driver=_keys("cpus memory walltime max_jobs"),
    interactive=_keys("enabled walltime max_walltime keep_terminal idle_timeout"),
    apps=_each(_keys("title description enabled modules")),
    advice=_keys(
        "usual_gpus memory_per_gpu small_gpu_memory small_defaults srun cuda_module contributed_nodes "
        "contributed_walltime"
    ),
    environment=_keys("has_modules gpu_variable gpu_monitor sample_interval"),
    **{name: _keys(scheduler.settings_model.public_keys) for name, scheduler in SCHEDULERS.items()},
    gpus=_each(
        _keys(
            "vendor memory usable_memory compute_capability min_cuda gres_type feature resource hosts on_request "
            "restricted retired"
        )
    ),
    queues=_each(
        _keys("qos max_walltime closed implicit whole_node", nodes=_each(_keys("count gpu gpus cpus memory disk")))
    ),
    modules=_each(_keys("requires")),
    templates=_each(_keys("title script")),
)


def public_part(profile: Profile) -> dict[str, Any]:
    return profile.model_dump(mode="json", exclude_none=True, include=PUBLIC_KEYS)
