//! The hook programs: the guard and write confinement.
