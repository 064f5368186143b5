"""The dialect conversion driver."""
