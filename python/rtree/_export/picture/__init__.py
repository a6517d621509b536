"""Pictures of trees. `content` decides what is shown; `dot` and `figure` each draw it."""
