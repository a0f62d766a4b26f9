"""Writing a draft email. The mail program adds sender and message id, which would name a person and a host."""

from datetime import UTC, datetime
from email.header import Header
from email.mime.application import MIMEApplication
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from email.policy import compat32
from email.utils import format_datetime

from reportgen.text.names import printable

CLOSING = "The attached PDF has the evidence, and holds the audit's complete record."


def to_email(title: str, paragraphs: list[str], pdf: bytes, date: datetime | None = None) -> bytes:
    # Both parts are base64, which cannot contain this boundary, and a fixed one keeps the file reproducible.
    message = MIMEMultipart(boundary="=_reportgen")
    # Header always encodes. The newer API would decode a title that looks encoded, line breaks included.
    message["Subject"] = Header(printable(" ".join(title.split())), "utf-8", header_name="Subject")  # type: ignore[assignment]
    message["Date"] = format_datetime(date or datetime.now(UTC))
    message["X-Unsent"] = "1"
    # The policy below changes no line ending inside base64.
    body = "".join(f"{line}\r\n" for line in "\n\n".join([*paragraphs, CLOSING]).splitlines())
    message.attach(MIMEText(body, "plain", "utf-8"))
    attachment = MIMEApplication(pdf, "pdf")
    attachment.add_header("Content-Disposition", "attachment", filename="audit.pdf")
    message.attach(attachment)
    return message.as_bytes(policy=compat32.clone(linesep="\r\n"))
