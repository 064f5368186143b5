"""Running a function on made-up inputs, and comparing all that shows of two runs."""
