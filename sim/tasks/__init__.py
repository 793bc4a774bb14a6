"""What a learner sees and earns in each of the Gymnasium environments."""
