-- The sign-in throttle's slots, of which there is a fixed number. Changing one never waits
-- for the disk, and the room left in each page lets the new row take the old one's place.
create unlogged table deerflow_delays (
  slot    integer primary key,
  ends_at timestamptz not null
) with (fillfactor = 50);
