"""One ray caster, and the procedural worlds that it draws."""
