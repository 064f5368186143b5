"""refold.jit beside XLA's back end for the CPU, on a transformer block and on a step of its training. Needs jax."""

import os
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from racing import Entry, options, race

BATCH, TOKENS, WIDTH, HEADS = 4, 128, 512, 8


def normalized(x: Any) -> Any:
    return (x - x.mean(-1, keepdims=True)) * jax.lax.rsqrt(x.var(-1, keepdims=True) + 1e-5)


def block(x: Any, *weights: Any) -> list[Any]:
    *projections, merge, widen, narrow = weights
    query, key, value = ((normalized(x) @ each).reshape(BATCH, TOKENS, HEADS, -1) for each in projections)
    scores = jnp.einsum("bqhd,bkhd->bhqk", query, key) / (WIDTH // HEADS) ** 0.5
    attention = jax.nn.softmax(jnp.where(jnp.tri(TOKENS, dtype=bool), scores, -1e9))
    x = x + jnp.einsum("bhqk,bkhd->bqhd", attention, value).reshape(x.shape) @ merge
    return [x + jax.nn.gelu(normalized(x) @ widen) @ narrow]


def gradient(x: Any, *weights: Any) -> list[Any]:
    slopes = jax.grad(lambda each: (block(x, *each)[0] ** 2).mean())(weights)
    return [weight - 0.1 * slope for weight, slope in zip(weights, slopes, strict=True)]


MODELS = {"block": block, "gradient": gradient}


def enter(name: str) -> Entry:
    shapes = [(BATCH, TOKENS, WIDTH), *[(WIDTH, WIDTH)] * 4, (WIDTH, 4 * WIDTH), (4 * WIDTH, WIDTH)]
    random = np.random.default_rng(0)
    arrays = [random.standard_normal(shape, np.float32) / shape[0] ** 0.5 for shape in shapes]
    function, on_device = jax.jit(MODELS[name]), jax.device_put(arrays)
    return Entry(function.lower(*arrays).as_text(), arrays, lambda: jax.block_until_ready(function(*on_device)))


if __name__ == "__main__":
    chosen = options(__doc__, list(MODELS))
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: chosen.threads])  # XLA starts a thread for each core
    race("XLA", enter, chosen)
