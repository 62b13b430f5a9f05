-- A table for each kind of record. Keys and values are those of the bbolt file.
do $$
declare
  kind text;
begin
  foreach kind in array array[
    'meta', 'secrets', 'users', 'passwords', 'emails', 'subjects', 'admins', 'removed_users', 'tokens', 'user_tokens',
    'threads', 'runs', 'unfinished_runs', 'checkpoints', 'memory', 'plugin_data', 'plugin_sizes', 'plugin_owners'
  ] loop
    execute format('create table %I (key bytea primary key, value bytea not null)', 'deerflow_' || kind);
  end loop;
end $$;
