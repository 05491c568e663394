"""Who is in some group that would gain: a verdict for each agent."""
