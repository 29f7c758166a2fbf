"""GQN (Eslami et al., 2018) and GAQN (Nguyen-Ha, Huynh, Rahtu and Heikkilä, 2019)."""
