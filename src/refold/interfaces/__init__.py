"""The contracts that passes rely on."""
