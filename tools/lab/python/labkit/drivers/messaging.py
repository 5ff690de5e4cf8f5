"""Zaqar's API over Redis. Debian's package lacks the Lua scripts of that driver, so messages cannot be claimed."""

from zaqar.storage.redis import scripting

# Gives each new message the next rank in its queue. The arguments are the number of ids, and then the ids.
INDEX_MESSAGES = """
for at = 2, #ARGV do
  redis.call('ZADD', KEYS[1], redis.call('INCR', KEYS[2]), ARGV[at])
end
"""


def build_api():
    scripting._read_script = {"index_messages": INDEX_MESSAGES}.__getitem__
    from zaqar.transport.wsgi.app import application

    return application
