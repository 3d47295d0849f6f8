"""Analysing many photographs into one folder, in runs that can be killed, resumed and shared."""


class CohortError(Exception):
    """The run cannot go on. The message names the fix."""
