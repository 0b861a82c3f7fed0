"""The failure that a user can put right."""


class UserError(Exception):
    """Shown as one line with no traceback: where, what is wrong, and what to do."""
