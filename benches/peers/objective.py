"""The predictor, and objective (4) with its gradients, beside jitted JAX."""

from collections.abc import Iterator
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from harness import FRAMES, UNTUNED, Row, Setup, Shape, fastest

IS_WIDE = "avx512f" in Path("/proc/cpuinfo").read_text()
TARGETS = {Shape(128, 26): 2.5 if IS_WIDE else 2, Shape(16, 6): 8 if IS_WIDE else 2}


def predictor(parameters: list[jax.Array], frames: jax.Array) -> jax.Array:
    weights, bias, _ = parameters
    q: jax.Array = jax.nn.softmax(frames @ weights + bias)
    return q


def objective(parameters: list[jax.Array], frames: jax.Array, prior: jax.Array) -> jax.Array:
    """A first-order prior and a Gaussian generator, with λ and γ at one."""
    q, means = predictor(parameters, frames), parameters[2]
    fit = jnp.sum((q[:-1] @ prior[:-1]) * q[1:]) + q[0] @ prior[-1]
    emitted = frames @ means - 0.5 * jnp.sum(means**2, axis=0)
    return fit + jnp.sum(q * emitted) - 0.5 * jnp.sum(frames**2)


def wait(results: object) -> None:
    for result in jax.tree.leaves(results):
        result.block_until_ready()


def times(shape: Shape) -> tuple[float, float]:
    """Of the objective, and of the predictor alone."""
    rng = np.random.default_rng(0)

    def uniform(size: float, *lengths: int) -> jax.Array:
        return jnp.array(rng.uniform(-size, size, lengths), dtype=jnp.float32)

    parameters = [uniform(0.1, *shape), uniform(0.1, shape.classes), uniform(0.1, *shape)]
    frames = uniform(1, FRAMES, shape.features)
    prior = uniform(2, shape.classes + 1, shape.classes) - 2
    differentiate, predict = jax.jit(jax.value_and_grad(objective)), jax.jit(predictor)
    return (
        fastest(lambda: wait(differentiate(parameters, frames, prior))),
        fastest(lambda: wait(predict(parameters, frames))),
    )


def rows(setup: Setup) -> Iterator[Row]:
    """Our time is the slower of the run-time and the const-generic interface."""
    for shape in [*TARGETS, *UNTUNED]:
        ours = [
            max(setup.timed(work, shape), setup.timed(f"{work}-const", shape))
            for work in ("objective", "predictor")
        ]
        theirs, layer = times(shape), FRAMES * shape.features * shape.classes
        work = 4 * layer + 2 * FRAMES * shape.classes**2
        target = TARGETS.get(shape, 1)
        yield Row(f"Objective (4), {shape}", "JAX", theirs[0], ours[0], target, multiply_adds=work)
        yield Row(f"Predictor, {shape}", "JAX", theirs[1], ours[1], multiply_adds=layer)
