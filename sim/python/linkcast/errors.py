"""What linkcast raises and warns of. A message is the command line's: the cause, then the remedy."""


class Error(Exception):
    """The base of linkcast's errors."""


class BadInput(Error, ValueError):
    """A file, an option or a value cannot be used."""


class Unanswerable(Error):
    """The input is valid, but the recording or the machine cannot answer, as when the target has too few GPUs.

    Other questions to the same run still work.
    """


class Caution(UserWarning):
    """Something was lost or guessed that could change the answer. A result's `warnings` lists the minor ones too."""
