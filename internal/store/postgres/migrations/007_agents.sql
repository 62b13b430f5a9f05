-- The named agents that users have made.
create table deerflow_named_agents (key bytea primary key, value bytea not null);
