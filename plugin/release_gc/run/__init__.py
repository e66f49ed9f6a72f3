"""The jobs from start to end. The main one is a single loop: look, judge, ask, act, look again."""
