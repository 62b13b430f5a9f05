-- The index of plugins' jobs, and the release of the plugin that last had each namespace.
do $$
declare
  kind text;
begin
  foreach kind in array array['due_jobs', 'job_queues', 'due_queues', 'plugin_releases'] loop
    execute format('create table %I (key bytea primary key, value bytea not null)', 'deerflow_' || kind);
  end loop;
end $$;
