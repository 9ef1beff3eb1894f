"""Times objective (4) and its gradients in jitted JAX, at the shapes of benches/benches/core.rs.

Pin it to one core: `taskset -c 0 python benches/peers/objective.py`.
"""

import time

import jax
import jax.numpy as jnp
import numpy as np

FRAMES = 20_000
SHAPES = [(128, 26), (16, 6), (3, 2), (7, 5), (39, 12), (300, 40)]
REPEATS = 40


def objective(parameters: list[jax.Array], frames: jax.Array, prior: jax.Array) -> jax.Array:
    """A first-order prior and a Gaussian generator, with λ and γ at one."""
    weights, bias, means = parameters
    q = jax.nn.softmax(frames @ weights + bias)
    fit = jnp.sum((q[:-1] @ prior[:-1]) * q[1:]) + q[0] @ prior[-1]
    emitted = frames @ means - 0.5 * jnp.sum(means**2, axis=0)
    return fit + jnp.sum(q * emitted) - 0.5 * jnp.sum(frames**2)


def fastest(width: int, classes: int) -> float:
    """The least time for each frame, in nanoseconds."""
    rng = np.random.default_rng(0)

    def uniform(size: float, *shape: int) -> jax.Array:
        return jnp.array(rng.uniform(-size, size, shape), dtype=jnp.float32)

    layer = (width, classes)
    parameters = [uniform(0.1, *layer), uniform(0.1, classes), uniform(0.1, *layer)]
    arguments = (parameters, uniform(1, FRAMES, width), uniform(2, classes + 1, classes) - 2)
    differentiated = jax.jit(jax.value_and_grad(objective))
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        jax.tree.map(lambda result: result.block_until_ready(), differentiated(*arguments))
        times.append(time.perf_counter() - start)
    return 1e9 * min(times) / FRAMES


if __name__ == "__main__":
    for width, classes in SHAPES:
        print(f"objective/jax/{width}-{classes}: {fastest(width, classes):.1f} ns a frame")
