"""What every package needs: checks of settings, units, the time grid, labels, threads and the compiler."""
