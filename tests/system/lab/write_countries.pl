# Writes country databases with MaxMind's own writer. The argument is a JSON object that maps each
# path to {"ip_version", "networks"}, and "networks" maps prefixes to records of maps and text.
use strict;
use warnings;

use JSON::PP qw(decode_json);
use MaxMind::DB::Writer::Tree;

my $databases = decode_json($ARGV[0]);
for my $path (keys %$databases) {
    my ($version, $networks) = @{ $databases->{$path} }{qw(ip_version networks)};
    my %types = map { my $record = $_; map { $_ => ref $record->{$_} } keys %$record }
        values %$networks;
    my $tree = MaxMind::DB::Writer::Tree->new(
        database_type            => 'Test-Countries',
        description              => { en => 'Invented places' },
        languages                => ['en'],
        ip_version               => $version,
        record_size              => 24,
        alias_ipv6_to_ipv4       => $version == 6 ? 1 : 0,
        remove_reserved_networks => 0,
        map_key_type_callback    => sub { $types{ $_[0] } ? 'map' : 'utf8_string' },
    );
    $tree->insert_network($_, $networks->{$_}) for sort keys %$networks;
    open my $file, '>:raw', $path or die "$path: $!\n";
    $tree->write_tree($file);
    close $file or die "$path: $!\n";
}
