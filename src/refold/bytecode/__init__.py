"""MLIR's binary format: `reader.read_source` and `writer.write_source`."""
