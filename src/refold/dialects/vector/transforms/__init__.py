"""Transformations of vector ops: functions, and patterns that are not canonical."""
