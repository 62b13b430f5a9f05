-- Leases and messages mean nothing once their node's session has ended. So they
-- need not outlast a crash, and writing them never waits for the disk.

-- A name's lease belongs to the row with the lowest ticket. The others wait.
create unlogged table deerflow_leases (
  node   integer,
  id     bigint,
  name   bytea not null,
  ticket bigint generated always as identity,
  owner  bytea, -- the user whose limit it counts toward
  run    bytea,
  primary key (node, id)
);
create index on deerflow_leases (name, ticket);
create index on deerflow_leases (owner) where owner is not null;

create unlogged table deerflow_messages (
  node   integer not null,
  sender integer not null,
  id     bigint not null,
  topic  text not null, -- empty in a reply
  body   bytea
);
create index on deerflow_messages (node);

-- A node is a session that holds the advisory lock (deerflow_cluster(), node).
create function deerflow_cluster() returns integer language sql stable as $$
  select 'deerflow_leases'::regclass::oid::integer
$$;

-- Never call this on a node's own session, which would be granted its own lock.
create function deerflow_alive(_node integer) returns boolean language sql as $$
  select not pg_try_advisory_xact_lock_shared(deerflow_cluster(), _node)
$$;

create function deerflow_lock(_name bytea) returns void language sql as $$
  select pg_advisory_xact_lock(hashtextextended(encode(_name, 'hex'), deerflow_cluster()))
$$;

-- Takes a lease without waiting.
create function deerflow_take(_node integer, _id bigint, _name bytea, _owner bytea, _run bytea, _limit integer)
returns text language plpgsql as $$
begin
  if _limit > 0 then
    perform deerflow_lock(_owner);
  end if;
  perform deerflow_lock(_name);
  delete from deerflow_leases where name = _name and not deerflow_alive(node);
  if exists (select from deerflow_leases where name = _name) then
    return 'busy';
  end if;
  if _limit > 0 and _limit <= (select count(*) from deerflow_leases where owner = _owner and deerflow_alive(node)) then
    return 'limit';
  end if;
  insert into deerflow_leases (node, id, name, owner, run) values (_node, _id, _name, _owner, _run);
  return 'held';
end $$;

-- Joins the queue for a lease, or keeps a place in it, and says whether it is the first.
create function deerflow_queue(_node integer, _id bigint, _name bytea) returns boolean language plpgsql as $$
begin
  perform deerflow_lock(_name);
  delete from deerflow_leases where name = _name and not deerflow_alive(node);
  insert into deerflow_leases (node, id, name) values (_node, _id, _name) on conflict do nothing;
  return (select node = _node and id = _id from deerflow_leases where name = _name order by ticket limit 1);
end $$;

-- Gives up a lease or a place in its queue, and wakes the next in line.
create function deerflow_release(_node integer, _id bigint, _name bytea) returns void language plpgsql as $$
begin
  perform deerflow_lock(_name);
  delete from deerflow_leases where node = _node and id = _id;
  perform pg_notify('deerflow_' || node, id::text)
    from (select node, id from deerflow_leases where name = _name order by ticket limit 1) as next;
end $$;

-- Fails the transaction unless the lease stands. The row lock keeps another node
-- from taking it over before the transaction ends.
create function deerflow_fence(_node integer, _id bigint) returns void language plpgsql as $$
begin
  perform from deerflow_leases where node = _node and id = _id for share;
  if not found or not deerflow_alive(_node) then
    raise 'this node has lost its lease' using errcode = 'lock_not_available';
  end if;
end $$;
