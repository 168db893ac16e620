"""Cases, and the plan that says what must happen in each."""
