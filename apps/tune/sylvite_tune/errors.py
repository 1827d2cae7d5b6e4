class TuneError(Exception):
    """Ends the run with one line for the user."""
