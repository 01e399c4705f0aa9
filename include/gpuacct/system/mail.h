#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gpuacct/system/http.h"

namespace gpuacct {

struct MailServer {
  Endpoint endpoint;  ///< `smtp://` or `smtps://`.
  std::string from;
};

struct Mail {
  struct Attachment {
    std::string name;
    std::string type;
    std::string content;
  };

  std::string to;
  std::string subject;  ///< One line of ASCII.
  std::string id;       ///< Of letters, digits, dots and hyphens. A mail that is sent again has the same.
  Instant date;
  std::string text;
  std::vector<Attachment> attachments;
};

/// True for one plain address, such as lead@example.edu. Nothing in it can end a header or add a recipient.
bool is_mail_address(std::string_view text);
/// Refuses anything but smtp and smtps, and a URL with a password in it.
void check_mail_url(const std::string& url);

/// An Error unless the server accepts the mail. Except to loopback, it goes by TLS wherever the server offers that, and
/// a password never goes without.
void send_mail(const MailServer& server, const Mail& mail);

}  // namespace gpuacct
