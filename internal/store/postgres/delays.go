package postgres

import (
	"context"
	"time"
)

// Delays returns how much of each slot's delay is left, by the server's clock.
func (d *DB) Delays(ctx context.Context, slots []int32) (left []time.Duration, err error) {
	const sql = `select array(select greatest(ends_at - clock_timestamp(), '0')
		from unnest($1::integer[]) as asked(slot) left join deerflow_delays using (slot) order by slot)`
	err = d.queryRow(ctx, sql, []any{slots}, &left)
	return left, err
}

// AddDelays lengthens the delays of slots, which must ascend, in one step. It returns what is then left.
func (d *DB) AddDelays(ctx context.Context, slots []int32, add []time.Duration) (left []time.Duration, err error) {
	const sql = `with changed as (
			insert into deerflow_delays as held select slot, now() + added from unnest($1::integer[], $2::interval[]) as asked(slot, added)
			on conflict (slot) do update set ends_at = greatest(held.ends_at, now()) + (excluded.ends_at - now())
			returning slot, ends_at)
		select array(select greatest(ends_at - clock_timestamp(), '0') from changed order by slot)`
	err = d.queryRow(ctx, sql, []any{slots, add}, &left)
	return left, err
}
