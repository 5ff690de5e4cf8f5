parameters:
  db_password: not-for-the-stack
