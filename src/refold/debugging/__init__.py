"""Seeing what passes do, and shrinking inputs."""
