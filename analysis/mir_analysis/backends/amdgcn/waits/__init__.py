"""Which memory accesses may be unfinished at each instruction, going by the wait counters.

The hardware's rule: an access adds one to a counter when it is issued and takes it off when it
finishes, and a wait stalls until the counter is at most N. The accesses of one *queue* finish in
the order of their issue. So if N later ones of its queue have been issued, an access cannot be
unfinished after that wait: they would all be unfinished too, and the counter above N. Other queues
on the same counter can only make the wait longer. Only a wait for 0 covers an access that is in no
queue, such as a scalar load.

Guarded by tests/ide/test_waits.py.
"""
