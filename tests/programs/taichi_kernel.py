"""Fills a field with squares, with Taichi."""

import taichi as ti

ti.init(arch=ti.vulkan, enable_fallback=False, offline_cache=False)
squares = ti.field(ti.i32, shape=8)


@ti.kernel
def fill():  # noqa: ANN201 - Taichi takes any annotation here for the type of a result.
    for index in squares:
        squares[index] = index * index


fill()
print("result", squares.to_numpy())
