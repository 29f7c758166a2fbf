"""`sweep`: new views from a plane sweep over the nearest pictures, with small networks to judge and blend."""
