-- Format 2: links that invite someone or reset a password, and each user's use of models.
create table deerflow_links (key bytea primary key, value bytea not null);
create table deerflow_model_use (key bytea primary key, value bytea not null);
