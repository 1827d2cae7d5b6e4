"""Searches the schedules' knobs for one machine and writes a profile."""
