"""How often each action reports a finding where there is none, on real tables."""
