-- Format 2: threads' current states and blobs, and each user's account of the disk.
do $$
declare
  kind text;
begin
  foreach kind in array array['states', 'blobs', 'temporary_threads', 'usage', 'file_sizes', 'reservations'] loop
    execute format('create table %I (key bytea primary key, value bytea not null)', 'deerflow_' || kind);
  end loop;
end $$;
