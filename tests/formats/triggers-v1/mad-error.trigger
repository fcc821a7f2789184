# A management response with an error status. Directed-route SMPs use the top bit for direction.
mad.method & 0x80 and mad.status & 0x7fff
