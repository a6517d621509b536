"""The saved format: `values` and `document` write and read it, and `consistency` checks it."""
