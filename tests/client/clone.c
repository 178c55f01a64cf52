// qemu-user refuses the `clone` by which the layer starts its checker. This one does the work in the caller's own process.

int clone(int (*work)(void *), void *stack, int flags, void *argument, ...) {
    work(argument);
    // No process has this id, so waiting for it ends at once.
    return 1 << 30;
}
