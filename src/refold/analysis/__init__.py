"""Facts about IR that passes share: dataflow, and who calls and refers to what."""
