"""Gives local time in the zone that TZ names. The interpreter's C library knows only UTC."""

import calendar
import gc
import re
import sys
import time
from datetime import date, datetime, timedelta, timezone, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

# Code that has run holds the methods that are replaced, and no count of its references to them.
_replaced: list[object] = []


def fit(name: str) -> None:
    if name in ("", "UTC"):
        return
    zone: tzinfo
    if west := re.fullmatch(r"([A-Za-z]{3,5})([-+]?\d\d?)", name):
        zone = timezone(timedelta(hours=-int(west[2])), west[1])
    else:
        try:
            zone = ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            return print(f"python3: the time zone {name} is not known, so local time is UTC", file=sys.stderr)
    fit_time(zone)
    fit_datetime(zone)


def fit_time(zone: tzinfo) -> None:
    from_timestamp, strftime, asctime = datetime.fromtimestamp, time.strftime, time.asctime

    def localtime(seconds: float | None = None) -> time.struct_time:
        moment = from_timestamp(time.time() if seconds is None else seconds, zone)
        offset = int((moment.utcoffset() or timedelta()).total_seconds())
        return time.struct_time((*moment.timetuple()[:8], int(bool(moment.dst())), moment.tzname(), offset))

    def mktime(fields: Any) -> float:
        wall = from_timestamp(calendar.timegm(fields), timezone.utc)  # noqa: UP017
        return wall.replace(tzinfo=zone, fold=int(fields[8] == 0 and bool(wall.replace(tzinfo=zone).dst()))).timestamp()

    def format_time(form: str, fields: Any = None) -> str:
        fields = fields or localtime()
        if getattr(fields, "tm_zone", None):
            own = {"%Z": fields.tm_zone, "%z": f"{'-' if fields.tm_gmtoff < 0 else '+'}{abs(fields.tm_gmtoff) // 3600:02}{abs(fields.tm_gmtoff) // 60 % 60:02}"}
            form = re.sub("%.", lambda match: own.get(match[0], match[0]), form)
        return strftime(form, fields)

    year = time.gmtime().tm_year
    standard, summer = sorted((localtime(calendar.timegm((year, month, 1, 0, 0, 0))) for month in (1, 7)), key=lambda t: t.tm_gmtoff)
    vars(time).update(
        localtime=localtime, mktime=mktime, strftime=format_time,
        asctime=lambda fields=None: asctime(fields or localtime()), ctime=lambda seconds=None: asctime(localtime(seconds)),
        timezone=-standard.tm_gmtoff, altzone=-summer.tm_gmtoff, tzname=(standard.tm_zone, summer.tm_zone),
        daylight=int(standard.tm_gmtoff != summer.tm_gmtoff),
    )  # fmt: skip
    if logging := sys.modules.get("logging"):
        logging.Formatter.converter = staticmethod(localtime)


def fit_datetime(zone: tzinfo) -> None:
    """Changes the built-in types themselves, since libraries in C would not take a subclass for them."""
    from_timestamp, timestamp, astimezone = vars(datetime)["fromtimestamp"], datetime.timestamp, datetime.astimezone

    def local(cls: Any, timestamp: float, tz: tzinfo | None = None) -> Any:
        moment = from_timestamp(cls, timestamp, tz or zone)
        return moment if tz else moment.replace(tzinfo=None)

    def aware(moment: datetime) -> datetime:
        return moment.replace(tzinfo=zone) if moment.utcoffset() is None else moment

    def convert(self: datetime, tz: tzinfo | None = None) -> datetime:
        moment = astimezone(aware(self), tz or zone)
        return moment if tz else moment.replace(tzinfo=timezone(moment.utcoffset() or timedelta(), moment.tzname() or ""))

    changes: dict[type, dict[str, Any]] = {
        datetime: {
            "now": classmethod(lambda cls, tz=None: local(cls, time.time(), tz)),
            "fromtimestamp": classmethod(local),
            "timestamp": lambda self: timestamp(aware(self)),
            "astimezone": convert,
        },
        date: {
            "today": classmethod(lambda cls: cls.fromtimestamp(time.time())),
            "fromtimestamp": classmethod(lambda cls, timestamp: cls(*time.localtime(timestamp)[:3])),
        },
    }
    for kind, methods in changes.items():
        members = gc.get_referents(vars(kind))[0]
        _replaced.append(dict(members))
        members.update(methods)
    vars(sys)["_clear_internal_caches"]()
