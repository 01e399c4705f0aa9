#include "gpuacct/system/mail.h"

#include <algorithm>
#include <array>

#include "curl.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/time.h"
#include "gpuacct/system/secret.h"
#include "url.h"

namespace gpuacct {
namespace {

using namespace curl;
using List = Owned<curl_slist, curl_slist_free_all>;

List list_of(const std::vector<std::string>& lines) {
  List list;
  for (const std::string& line : lines) list.reset(curl_slist_append(list.release(), line.c_str()));
  return list;
}

void add_part(curl_mime* message, const Mail::Attachment& content) {
  curl_mimepart* const part = curl_mime_addpart(message);
  curl_mime_data(part, content.content.data(), content.content.size());
  curl_mime_type(part, (content.type + "; charset=utf-8").c_str());
  curl_mime_encoder(part, "base64");
  if (!content.name.empty()) curl_mime_filename(part, content.name.c_str());
}

}  // namespace

bool is_mail_address(std::string_view text) {
  const auto is_plain = [](std::string_view part, std::string_view marks) {
    return !part.empty() &&
           std::ranges::all_of(part, [&](char c) { return is_letter(c) || is_digit(c) || contains(marks, {&c, 1}); });
  };
  return is_plain(before(text, "@"), "._+-'=") && is_plain(after(text, "@"), ".-");
}

void check_mail_url(const std::string& url) {
  const Url parts = parse_url(url);
  if (parts.scheme != "smtp" && parts.scheme != "smtps")
    fail("it is not a URL; expected one that begins with smtp:// or smtps://");
  if (parts.has_user) fail("the URL has a name or password in it; use user and password_file instead");
}

void send_mail(const MailServer& server, const Mail& mail) {
  if (!is_mail_address(mail.to)) fail("{} is not a mail address", quote(mail.to));
  const Endpoint& endpoint = server.endpoint;
  std::array<char, CURL_ERROR_SIZE> error{};
  const Handle handle = new_handle();
  const auto set = [&](CURLoption option, auto value) { curl_easy_setopt(handle.get(), option, value); };
  const List recipients = list_of({"<" + mail.to + ">"});
  const List headers =
      list_of({"Date: " + TimeZone().format(mail.date, "%a, %d %b %Y %H:%M:%S +0000"), "From: " + server.from,
               "To: " + mail.to, "Subject: " + mail.subject,
               fmt::format("Message-ID: <{}@{}>", mail.id, after(server.from, "@")), "Auto-Submitted: auto-generated"});
  const Owned<curl_mime, curl_mime_free> message(curl_mime_init(handle.get()));
  add_part(message.get(), {"", "text/plain", mail.text});
  for (const Mail::Attachment& attachment : mail.attachments) add_part(message.get(), attachment);

  if (!endpoint.user.empty()) {
    set(CURLOPT_USERNAME, endpoint.user.c_str());
    set(CURLOPT_PASSWORD, (endpoint.password_file.empty() ? secret_in_environment(endpoint.password_env)
                                                          : secret_in_file(endpoint.password_file))
                              .c_str());
  }
  const bool is_local = is_loopback(endpoint.url);
  const bool needs_tls = !endpoint.ca_file.empty() || (!endpoint.user.empty() && !is_local);
  set(CURLOPT_USE_SSL, static_cast<long>(needs_tls ? CURLUSESSL_ALL : is_local ? CURLUSESSL_NONE : CURLUSESSL_TRY));
  set_certificates(handle.get(), endpoint);
  set(CURLOPT_URL, endpoint.url.c_str());
  set(CURLOPT_NOPROXY, "*");
  set(CURLOPT_MAIL_FROM, ("<" + server.from + ">").c_str());
  set(CURLOPT_MAIL_RCPT, recipients.get());
  set(CURLOPT_HTTPHEADER, headers.get());
  set(CURLOPT_MIMEPOST, message.get());
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_TIMEOUT, static_cast<long>(2 * minute));
  set(CURLOPT_CONNECTTIMEOUT, 15L);
  set(CURLOPT_ERRORBUFFER, error.data());
  const CURLcode code = curl_easy_perform(handle.get());
  if (code == CURLE_OK) return;
  long reply = 0;
  curl_easy_getinfo(handle.get(), CURLINFO_RESPONSE_CODE, &reply);
  fail("{}: {}", origin_of(endpoint.url),
       code == CURLE_LOGIN_DENIED     ? "it refused the user or the password"
       : code == CURLE_USE_SSL_FAILED ? "it does not offer TLS, which a password or a ca_file needs"
       : reply >= 400                 ? fmt::format("it answered {}", reply)
                                      : describe_error(code, error.data()));
}

}  // namespace gpuacct
