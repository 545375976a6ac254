"""What a table of microbe-metabolite interactions can say that an organism does."""

ACTIVITIES = ("consumption", "production", "degradation")
