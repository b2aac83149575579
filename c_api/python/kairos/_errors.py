class Error(Exception):
    """Input that Kairos cannot use, or a failure of its own.

    `status` is the name of the C interface's status in lower case, such as "argument", "parameter" or "data". Only
    after "incomplete" has an ensemble been changed. `observation` is the ID of the observation to blame, or None.
    """

    __module__ = "kairos"

    def __init__(self, message: str, status: str = "argument", observation: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.observation = observation


class AnalysisWarning(UserWarning):
    """Something that ran, but was probably not meant."""

    __module__ = "kairos"
