"""The one exception family that every entrance turns into a plain message."""


class FlipwiseError(Exception):
    """Something the user can put right. The message names the cause, in whole sentences."""


class PassingError(FlipwiseError):
    """Something that waiting will put right, such as an outage. The job is tried again later."""

    def __init__(self, *args: object, wait_seconds: float = 0) -> None:
        super().__init__(*args)
        self.wait_seconds = wait_seconds
        """The least time to wait, if a server has named one."""


def reason(error: BaseException) -> str:
    """Any error for the researcher, as one or more sentences."""
    said = str(error).strip().replace("\0", "")
    if not isinstance(error, FlipwiseError):
        said = f"{type(error).__name__}: {said}".removesuffix(": ")
    return said if said.endswith((".", "?", "!")) else f"{said}."
