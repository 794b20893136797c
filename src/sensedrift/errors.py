"""The expected errors, whose messages are written for users."""


class SensedriftError(Exception):
    """A failure with a one-line explanation, such as a full disk. The command exits with 1.

    Example:
        try:
            sensedrift.fetch("dwug_en")
        except sensedrift.SensedriftError as error:
            print(error)
    """


class InputError(SensedriftError):
    """A ``SensedriftError`` for invalid inputs or options. The command exits with 2.

    Example:
        try:
            sensedrift.inspect("missing.txt")
        except sensedrift.InputError as error:
            print(error)
    """
