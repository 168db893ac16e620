"""How many small faults in a published SDK the gate catches. `docs/performance.md` has the method."""
