"""The codes for input that cannot be read. Each app has a `codes` module for its own."""

from core.errors import Code


class InputCode(Code):
    """A request, script or profile that cannot be read."""

    INVALID_VALUE = "invalid_value", "A value has the wrong form, lacks its unit or is out of range."
    MISSING_FIELD = "missing_field", "A required field is absent."
    UNKNOWN_FIELD = "unknown_field", "There is no field of this name. The fix names the nearest one."
    SCRIPT_TOO_LARGE = "script_too_large", "The script is over 1 MiB, or has more options than any job needs."
    UNKNOWN_PROFILE = "unknown_profile", "The profile is neither a bundled one nor a readable file."
    UNKNOWN_OPTION = "unknown_option", "A directive holds an option or resource that the scheduler does not have."
    OPTION_REFUSED = "option_refused", "A directive holds an option that cannot be used through a gateway."
    CONFLICTING_OPTIONS = "conflicting_options", "Two values of the request or the script rule each other out."
    PATH_OUTSIDE_WORKSPACE = "path_outside_workspace", "A working folder or a relative path leaves the workspace."
